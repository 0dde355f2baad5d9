"""The peers that several topics measure against."""

import subprocess
import sys
import time

SECONDS = 3.0


def q_learner_steps_per_second() -> float:
    """Two of OpenSpiel's tabular Q-learners on its own soccer."""
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    environment = rl_environment.Environment("markov_soccer", horizon=100)
    learners = [QLearner(player, environment.action_spec()["num_actions"]) for player in range(2)]
    steps, started = 0, time.perf_counter()
    while time.perf_counter() - started < SECONDS:
        now = environment.reset()
        while not now.last():
            now = environment.step([learner.step(now).action for learner in learners])
            steps += 1
        for learner in learners:
            learner.step(now)
    return steps / (time.perf_counter() - started)


def dm_env_rpc_steps_per_second() -> float:
    """A dm_env_rpc client stepping a server with no game logic, in another process, over loopback."""
    import grpc
    from dm_env_rpc.v1 import connection, dm_env_adaptor

    with subprocess.Popen(
        [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        address = f"127.0.0.1:{server.stdout.readline().strip()}"
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            environment = dm_env_adaptor.join_world(connection.Connection(channel), "world", {})
            steps, started = 0, time.perf_counter()
            while time.perf_counter() - started < SECONDS:
                environment.step({"move": 1})
                steps += 1
            rate = steps / (time.perf_counter() - started)
            environment.close()
    return rate


def _serve_dm_env_rpc() -> None:
    from concurrent.futures import ThreadPoolExecutor

    import grpc
    from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
    from dm_env_rpc.v1 import dm_env_rpc_pb2_grpc, tensor_utils

    specs = pb.ActionObservationSpecs(
        actions={1: pb.TensorSpec(name="move", dtype=pb.INT32)},
        observations={1: pb.TensorSpec(name="state", dtype=pb.INT32), 2: pb.TensorSpec(name="reward", dtype=pb.FLOAT)},
    )

    class Servicer(dm_env_rpc_pb2_grpc.EnvironmentServicer):
        def Process(self, requests, context):
            for request in requests:
                if request.HasField("join_world"):
                    yield pb.EnvironmentResponse(join_world=pb.JoinWorldResponse(specs=specs))
                elif request.HasField("step"):
                    move = tensor_utils.unpack_tensor(request.step.actions[1])
                    seen = {1: tensor_utils.pack_tensor(move, pb.INT32), 2: tensor_utils.pack_tensor(0.0, pb.FLOAT)}
                    yield pb.EnvironmentResponse(step=pb.StepResponse(state=pb.RUNNING, observations=seen))
                else:
                    yield pb.EnvironmentResponse(leave_world=pb.LeaveWorldResponse())

    server = grpc.server(ThreadPoolExecutor(1))
    dm_env_rpc_pb2_grpc.add_EnvironmentServicer_to_server(Servicer(), server)
    print(server.add_insecure_port("127.0.0.1:0"), flush=True)
    server.start()
    sys.stdin.read()
    server.stop(0)


if __name__ == "__main__":
    _serve_dm_env_rpc()
