// The paper's variant without questions: a sentence is taken out of a passage and written back.
(import 'paper_base.jsonnet') + { reader+:: { gap_sentences: true } }
