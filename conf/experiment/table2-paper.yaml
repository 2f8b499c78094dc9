# @package _global_
# The paper's training, scored on budget=extended's network, so that their leads can be compared.
# `make table2 ARGS="budget=paper"` scores with FID's own weights instead.
defaults:
  - override /task: gan
  - override /budget: paper

experiment_name: table2

task:
  scorer:
    name: inception_v3.tv_in1k
  monitor:
    _target_: mrd.tasks.gan.scores.Scorer
    name: resnet18.a1_in1k
    pretrained: true
    path: null
    image_size: 64

hydra:
  sweeper:
    params:
      dataset: cifar10,fashion_mnist,mnist
      +row/table2: none,mmd,mrd
