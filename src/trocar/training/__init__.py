"""From labelled frames to a trained model. `trainer` is the way in, and `recipes` and `papers` say what it does."""
