// Partly supervised: true answers where they exist, and the most confident pseudo-labels elsewhere.
(import 'autoeqa_base.jsonnet') + {
  dataset_reader+: { supervision: { at_most: null, repeats: 5, pool: 25000 }, selection: null },
  pseudo_labeling+: { keep_fraction: 0.36 },
}
