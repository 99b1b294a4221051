import pytest
from nltk import Tree

from autoeqa_allennlp.data.treebank import read_trees
from autoeqa_allennlp.errors import InputError

PUBLISHED = r"""
( (S (NP-SBJ-1 (NNS Plums))
     (VP (VBD were) (VP (VBN sold) (NP (-NONE- *-1))))))
(TOP (S (NP (-NONE- *PRO*))))
( (INTJ=2 (-LRB- -LRB-) (SYM :\)))
"""


def test_traces_function_tags_and_wrappers_are_dropped(tmp_path):
    (tmp_path / "trees.mrg").write_text(PUBLISHED)
    assert read_trees(tmp_path / "trees.mrg") == [
        Tree.fromstring("(S (NP (NNS Plums)) (VP (VBD were) (VP (VBN sold))))"),
        Tree("INTJ", [Tree("-LRB-", ["-LRB-"]), Tree("SYM", [":\\"])]),
    ]


def test_an_unclosed_tree_is_an_error_that_names_the_file(tmp_path):
    (tmp_path / "trees.mrg").write_text("(S (NP (NNS Plums))")
    with pytest.raises(InputError, match=r"trees\.mrg cannot be read"):
        read_trees(tmp_path / "trees.mrg")
