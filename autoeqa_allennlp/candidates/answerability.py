"""Features that predict whether a passage contains the answer to a question."""

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Floats

# The keys of `abstention.json`, in the order of the feature vector.
ANSWERABILITY_FEATURE_KEYS = (
    "share_in_sentence",
    "share_in_paragraph",
    "common_words_found",
    "common_words_missing",
    "verbs_missing",
    "names_found",
    "names_missing",
    "numbers_missing",
    "word_pairs",
    "paragraph_length",
    "best_score",
    "keywords_elsewhere",
    "negation_missing",
)


def compute_answerability_features(match: Match, scores: Floats) -> Floats:
    """Returns keyword statistics for the sentence and paragraph of the prior's best phrase.

    # Parameters

    match : `Match`
        The question and the passage.
    scores : `Floats`
        The prior's unnormalized score for each phrase.
    """
    sentence = match.phrases.sentence_indices[scores.argmax()]
    paragraphs = match.passage.sentence_paragraph_indices
    is_found = match.keyword_in_paragraph[:, paragraphs[sentence]]
    pos = np.array(match.question.parse.pos)[match.keyword_indices]
    is_name, is_number = pos == "PROPN", pos == "NUM"
    is_common = ~is_name & ~is_number
    features = {
        "share_in_sentence": match.keyword_in_sentence[:, sentence].sum() / max(len(is_found), 1),
        "share_in_paragraph": is_found.sum() / max(len(is_found), 1),
        "common_words_found": np.log1p((is_common & is_found).sum()),
        "common_words_missing": np.log1p((is_common & ~is_found).sum()),
        "verbs_missing": np.log1p(((pos == "VERB") & ~is_found).sum()),
        "names_found": np.log1p((is_name & is_found).sum()),
        "names_missing": np.log1p((is_name & ~is_found).sum()),
        "numbers_missing": np.log1p((is_number & ~is_found).sum()),
        "word_pairs": np.log1p(match.sentence_bigrams[sentence]),
        "paragraph_length": np.log((paragraphs == paragraphs[sentence]).sum()),
        "best_score": float(scores.max() / 10),
        "keywords_elsewhere": np.log1p((is_found & ~match.keyword_in_sentence[:, sentence]).sum()),
        "negation_missing": match.lacks_negation(sentence),
    }
    return np.array([features[key] for key in ANSWERABILITY_FEATURE_KEYS], np.float32)
