"""Data-parallel JAX on CPUs. Start it once for each process."""

import argparse
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

WIDTH = 32


def loss_of(weights: jax.Array, batch: jax.Array) -> jax.Array:
    return jnp.mean((batch @ weights - batch.sum(axis=1)) ** 2)


@jax.jit
def train_step(weights: jax.Array, batch: jax.Array) -> tuple[jax.Array, jax.Array]:
    loss, gradient = jax.value_and_grad(loss_of)(weights, batch)
    return weights - 0.01 * gradient, loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coordinator", help="process 0's HOST:PORT")
    parser.add_argument("processes", type=int)
    parser.add_argument("process", type=int)
    parser.add_argument("--steps", type=int, default=100)
    args = parser.parse_args()

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    jax.distributed.initialize(
        args.coordinator,
        args.processes,
        args.process,
        coordinator_bind_address=args.coordinator,
        heartbeat_timeout_seconds=10,
    )
    by_row = NamedSharding(Mesh(np.array(jax.devices()), ("data",)), PartitionSpec("data"))
    random = np.random.default_rng(args.process)

    weights = jnp.zeros(WIDTH)
    for step in range(1, args.steps + 1):
        time.sleep(0.02)  # simulates reading the batch
        rows = random.normal(size=(16, WIDTH)).astype("float32")
        weights, loss = train_step(weights, jax.make_array_from_process_local_data(by_row, rows))
        print(f"step {step} loss {float(loss):.4f}")


if __name__ == "__main__":
    main()
