description: A read returns damaged bytes and no error; the sample's checksum catches it.
tags: [storage]
faults:
  - {kind: corrupt_read, mode: flip, probability: 0.02, target: {rank: 1}}
matrix:
  faults.0.mode: [flip, zero, truncate]
expect:
  outcome: failed
  ranks:
    1: {symptom: bad_data}
  diagnosis: {cause: data_corruption, rank: 1}
