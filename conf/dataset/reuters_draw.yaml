# Five topics drawn at random from those in neither dataset=reuters nor reuters_dev.
_target_: mrd.datasets.reuters.drawn
_partial_: true
kind: documents or point sets
draw: ${seed}
abstracts: true # the title and the first sentence, as in the paper; false: whole stories
