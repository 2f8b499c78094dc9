# From 3 to 30 topics of uneven sizes, drawn at random.
_target_: mrd.datasets.reuters.varied
_partial_: true
kind: documents or point sets
draw: ${seed}
