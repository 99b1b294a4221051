"""The English word lists that shared code uses."""

ARTICLES = frozenset({"a", "an", "the"})
LIGHT_WORDS = frozenset("be have do many much other also so such more most very as".split())
QUERY_STOP_WORDS = frozenset(
    "a an the is are was were do does did what which who whom whose when where why how".split()
)
