"""From a user's files to clips. `folder` leads through the steps, which are, in order:

1. `listing`, `takes`, `layouts`: which files belong together, and what their folders say.
2. `formats`, `sensors`, `live`: each take, or a pipe, as a `Table`.
3. `splitting`, `landmarks`, `labelling`: a table as labelled recordings, with a row a frame.
4. `judging`, `columns`, `clocks`, `names`: which columns are channels.
5. `repair`, `ranges`: lost tracking, and input unlike the training data.

The `Schema` holds what steps 3 to 5 decided in training, and the model file keeps it.
`more` reads further files by it. pandas and SciPy are imported only where they are needed, as
they would double the time that an exported model takes to start.
"""
