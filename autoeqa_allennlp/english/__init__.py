"""All rules that hold for English alone: question analysis, the lexical prior, answer forms."""
