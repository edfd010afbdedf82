"""TensorFlow driving a remote worker over gRPC, as with a TPU. The worker caches the data set.

Start it twice with one address: rank 0 is the client and rank 1 the worker.
"""

import argparse

import tensorflow as tf

SAMPLES_PER_EPOCH = 40
SAMPLE_SHAPE = (512, 512)  # 1 MiB


def serve(address: str) -> None:
    tf.distribute.Server({"worker": [address]}, job_name="worker", task_index=0).join()


def drive(address: str, epochs: int) -> None:
    tf.config.experimental_connect_to_host(address)
    with tf.device("/job:worker/task:0"):
        samples = tf.data.Dataset.range(epochs * SAMPLES_PER_EPOCH)
        iterator = iter(samples.map(lambda _: tf.random.uniform(SAMPLE_SHAPE)).cache())
        weights = tf.Variable(tf.zeros(SAMPLE_SHAPE))

        @tf.function
        def train_step() -> tf.Tensor:
            sample = next(iterator)
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(tf.matmul(weights, sample) - sample))
            weights.assign_sub(0.1 * tape.gradient(loss, weights))
            return loss

        for epoch in range(1, epochs + 1):
            losses = [float(train_step()) for _ in range(SAMPLES_PER_EPOCH)]
            print(f"epoch {epoch}/{epochs} loss {losses[-1]:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rank", type=int, choices=(0, 1))
    parser.add_argument("address", help="the worker's HOST:PORT")
    parser.add_argument("--epochs", type=int, default=30)
    args = parser.parse_args()
    if args.rank == 1:
        serve(args.address)
    else:
        drive(args.address, args.epochs)


if __name__ == "__main__":
    main()
