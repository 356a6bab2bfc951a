"""`triton-measured check`: is a reader's kernel right, and how far from the limit?

The reader's file is a `subject`. `plan` chooses the `trials`, an `examiner` runs each
on the simulator, and `comparing` judges the values. `floor` counts bytes and FLOPs,
`on_card` times the kernel where there is a GPU, and `report` has the words.
"""
