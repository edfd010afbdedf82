"""Reports the progress of a job that knows nothing of stressrig.

It imports no framework: each part is attached when the job itself has imported its module.
"""

from __future__ import annotations

import atexit

from . import imports, processes

atexit.register(processes.report_exit)

imports.watch(
    {
        "threading": ("processes", "attach_to_threading"),
        "multiprocessing.process": ("processes", "attach_to_multiprocessing"),
        "stressrig": ("processes", "attach_to_own_counting"),
        "torch": ("pytorch", "attach"),
        **dict.fromkeys(
            ("jax", "keras", "lightning", "tensorflow", "transformers"),
            ("processes", "note_version"),
        ),
        # Keras 3; Keras 2 beside it; Keras 2.13 and later; earlier ones.
        "keras.src.callbacks.callback_list": ("keras_fit", "attach"),
        "tf_keras.src.callbacks": ("keras_fit", "attach"),
        "keras.src.callbacks": ("keras_fit", "attach"),
        "keras.callbacks": ("keras_fit", "attach"),
    }
)
