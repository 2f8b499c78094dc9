_target_: my_data.ring
_partial_: true
kind: a target in the plane
path: ring.txt
