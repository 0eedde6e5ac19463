"""The kinds of prediction, each with its metrics, headline, row loss, trivial model and words."""
