// SQuAD's sliding-window baseline.
(import 'lexical.jsonnet') + { reader+:: { overlap_filter: 'none', prior: { type: 'sliding_window' } } }
