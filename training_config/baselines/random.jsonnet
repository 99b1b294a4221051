// A random candidate.
(import 'lexical.jsonnet') + { reader+:: { overlap_filter: 'none', prior: { type: 'random' } } }
