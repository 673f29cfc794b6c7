"""Training of Physion's world models, and of RND's predictor."""
