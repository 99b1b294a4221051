"""AllenNLP predictors."""
