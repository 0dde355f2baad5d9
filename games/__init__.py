"""The game model, policies, the catalog, file readers and adapters."""
