// Plays random legal moves through the readable RPC, knowing nothing but game.proto.
// Usage: node client.js INVITE [EPISODES]
const fs = require("node:fs");
const path = require("node:path");
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [invitePath, episodes = 0] = process.argv.slice(2);
const invite = JSON.parse(fs.readFileSync(invitePath, "utf8"));
const proto = process.env.COUNTERPLAY_PROTO ?? path.join(__dirname, "../../proto/counterplay/v1/game.proto");
const { GameService } = grpc.loadPackageDefinition(loader.loadSync(proto, { defaults: true })).counterplay.v1;

// Node cannot name an IP address in a TLS handshake, so use the name that every generated certificate also has.
const byAddress = invite.certificate && /^[\d.]+:\d+$|^\[/.test(invite.address);
const client = new GameService(
  invite.address,
  invite.certificate ? grpc.credentials.createSsl(Buffer.from(invite.certificate)) : grpc.credentials.createInsecure(),
  { "grpc.enable_http_proxy": 0, ...(byAddress && { "grpc.ssl_target_name_override": "counterplay.invalid" }) },
);

const call = client.Play();
call.write({ join: { token: invite.token, name: "node", episodes } });

let played = 0;
call.on("data", ({ outcome, turn }) => {
  if (outcome?.ended) console.log(`episode ${++played} ended with reward ${outcome.reward}`);
  if (turn) call.write({ action: turn.legal[Math.floor(Math.random() * turn.legal.length)].number });
});
call.on("error", (error) => {
  console.error(error.message);
  process.exitCode = 1;
});
call.on("status", () => client.close());
