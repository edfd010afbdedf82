"""Keras on a generator that worker processes feed through a multiprocessing manager's queue."""

import argparse
import multiprocessing
from collections.abc import Iterator
from queue import Queue

import numpy as np

WIDTH = 32
Batch = tuple[np.ndarray, np.ndarray]


def produce(batches: "Queue[Batch]", seed: int) -> None:
    random = np.random.default_rng(seed)
    while True:
        features = random.normal(size=(16, WIDTH)).astype("float32")
        batches.put((features, features.sum(axis=1, keepdims=True)))


def consume(batches: "Queue[Batch]") -> Iterator[Batch]:
    while True:
        yield batches.get()


def train(batches: Iterator[Batch], epochs: int) -> None:
    # Import only after the workers have forked: TensorFlow's threads do not survive a fork.
    import keras
    import tensorflow as tf

    shapes = (tf.TensorSpec((None, WIDTH)), tf.TensorSpec((None, 1)))
    dataset = tf.data.Dataset.from_generator(lambda: batches, output_signature=shapes)
    # Keras would prefetch from a bare generator. After an error, TensorFlow then sometimes hangs at
    # exit, waiting for the prefetch thread.
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.inject_prefetch = False

    model = keras.Sequential(
        [keras.Input((WIDTH,)), keras.layers.Dense(WIDTH, "relu"), keras.layers.Dense(1)]
    )
    model.compile(optimizer="adam", loss="mse")
    model.fit(dataset.with_options(options), epochs=epochs, steps_per_epoch=10, verbose=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()

    with multiprocessing.Manager() as manager:
        batches: Queue[Batch] = manager.Queue(4)
        workers = [
            multiprocessing.Process(target=produce, args=(batches, seed), daemon=True)
            for seed in range(2)
        ]
        for worker in workers:
            worker.start()
        train(consume(batches), args.epochs)
        for worker in workers:
            worker.terminate()


if __name__ == "__main__":
    main()
