description: Your own commands freeze one rank and thaw it.
faults:
  - kind: command
    inject: [sh, -c, "kill -STOP $STRESSRIG_TARGET_PID"]
    undo: [sh, -c, "kill -CONT $STRESSRIG_TARGET_PID"]
    cause: hang
    target: {rank: 1}
    at: {step: 12}
    for: 3s
expect:
  outcome: completed
  diagnosis: {cause: hang, rank: 1}
