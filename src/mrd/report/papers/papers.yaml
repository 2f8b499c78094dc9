# The papers' tables, as they print them. Each has:
#   printed   each row's cells, apart by spaces
#   added     the rows that we add, which stay out of the paper's layout
#   labels    the paper's name for a row, where it is not ours
table1:
  number: Table 1
  caption: Clustering results on real text datasets
  source: Qiao and Fan (2025), who quote every row but MRD's from Wang et al. (2024)
  printed:
    K-means: 0.3408 0.3213 0.5328 0.4950 0.4783 0.4287 0.4506 0.4150
    K-means*: 0.4276 – 0.3877 – 0.4627 – 0.4260 –
    SC: 0.3646 0.2749 0.4891 0.4659 0.3955 0.3265 0.4164 0.3558
    D2: 0.6234 0.4665 0.6111 0.5572 0.4244 0.3966 0.5530 0.4734
    D2*: 0.6510 – 0.6095 – 0.4200 – 0.5602 –
    PD2: 0.6300 0.4680 0.6822 0.6736 0.4958 0.3909 0.6027 0.5108
    PD2*: 0.6892 – 0.6557 – 0.4713 – 0.6054 –
    DDSC-MMD: 0.6724 0.5399 0.7108 0.6479 0.5803 0.5105 0.6545 0.5661
    DDSC-Sinkhorn: 0.7855 0.7514 0.7579 0.7642 0.6096 0.5457 0.7177 0.6871
    DDSC-Wasserstein: 0.7755 0.7424 0.7549 0.7585 0.6096 0.5457 0.7133 0.6802
    DDSC-LOT: 0.7150 0.6712 0.7265 0.7499 0.5290 0.4325 0.6580 0.6129
    DDSC-MRD: 0.7668 0.8078 0.7777 0.7795 0.6385 0.6324 0.7277 0.7399
  added: ["DDSC-MRD, 16 words", "DDSC-MRD, dense graph and sums", DDSC-Debiased MRD†]
table2:
  number: Table 2
  caption: Inception score and FID of the generated images
  source: Qiao and Fan (2025), whose ± is that of one model's estimate, where ours is over seeds
  printed:
    WGAN-GP: 2.1±0.0 9.9±0.6 4.0±0.1 24.3±1.0 5.3±0.1 59.2±2.1 2.5±0.0 38.6±2.4
    SMMDGAN: 2.1±0.0 7.7±0.4 3.9±0.1 22.7±0.7 5.4±0.2 57.6±1.7 2.5±0.0 37.6±3.0
    SMRDGAN: 2.0±0.0 7.6±1.4 4.0±0.1 16.9±0.8 6.2±0.1 46.5±1.4 2.5±0.1 25.3±1.7
  added: ["SMMDGAN, normalisation=batch", "SMRDGAN, normalisation=spectral", Scaled debiased MRD†]
table3:
  number: Table 3
  caption: Accuracy on Office-31 of unsupervised domain adaptation with different metrics
  source: Qiao and Fan (2025), who fine-tune the whole network
  methods_in: columns
  printed:
    Source only: 0.7996±0.0048 0.6753±0.0022 0.8301±0.0082 0.6743±0.0037 0.9823±0.0017 0.9986±0.0017 0.8267±0.0020
    Wasserstein: 0.9009±0.0055 0.7235±0.0051 0.8622±0.0058 0.7108±0.0058 0.9493±0.0052 0.9954±0.0014 0.8570±0.0025
    Sinkhorn: 0.9152±0.0045 0.7184±0.0034 0.8618±0.0074 0.7029±0.0086 0.9541±0.0048 0.9960±0.0023 0.8581±0.0020
    MMD: 0.8765±0.0057 0.7042±0.0042 0.8588±0.0038 0.6960±0.0035 0.9800±0.0023 0.9974±0.0010 0.8521±0.0018
    MRD: 0.9187±0.0028 0.7395±0.0039 0.9102±0.0039 0.7498±0.0062 0.9870±0.0016 1.0000±0.0000 0.8842±0.0015
  added: [
    Debiased MRD†, AdaptedClassifier, "MMD, class-conditional", "MRD, class-conditional",
    "Source only, DINOv2", "MMD, class-conditional, DINOv2", "MRD, class-conditional, DINOv2"]
rsd-table1:
  number: RSD Table 1
  caption: Sum of MAE across three regression tasks on dSprites
  source: Chen et al. (2021)
  printed:
    Source only: 0.94±0.06 0.90±0.08 0.16±0.02 0.65±0.02 0.08±0.01 0.26±0.03 0.498
    Source only with BN: 0.97±0.03 0.92±0.06 0.18±0.02 0.67±0.02 0.08±0.00 0.30±0.02 0.520
    DANN: 0.47±0.07 0.46±0.07 0.16±0.02 0.65±0.05 0.05±0.00 0.10±0.01 0.315
    DANN with BN: 0.68±0.05 0.71±0.04 0.18±0.02 0.63±0.05 0.06±0.01 0.11±0.01 0.393
  added: [RSD, MRD, Debiased MRD†]
  labels: {Source only: ResNet-18, Source only with BN: ResNet-18 w/ BN, DANN with BN: DANN w/ BN}
rsd-table2:
  number: RSD Table 2
  caption: Sum of MAE and cosines of the principal angles on three transfer tasks
  source: Chen et al. (2021), on MPI3D
  printed:
    Source only: 0.44 0.951 0.029 0.51 0.938 0.017 0.50 0.935 0.016
    Geodesic: 0.32 0.973 0.097 0.52 0.962 0.083 0.46 0.966 0.076
    RSD: 0.23 0.991 0.049 0.41 0.987 0.032 0.42 0.985 0.035
  labels: {Source only: ResNet-18, Geodesic: Geodesic Distance}
