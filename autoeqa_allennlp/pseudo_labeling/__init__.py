"""The labelling stage: a teacher labels the training questions before the trainer runs."""
