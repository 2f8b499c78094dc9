defaults:
  - _self_
  - distance: mrd
  - task: toy # each task chooses its default dataset
  - optional budget/base: cpu # a budget that builds on one of ours names that one here
  - budget: cpu # after the task, so that its values win
  - sweeping # before the experiment, which may choose another sweeper
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
experiment_name: null # groups runs in W&B and in tables
row_name: null # the run's row in that experiment's table; null: usual_row, and the changed options
usual_row: <distance>
our_rows: true # whether an experiment runs the rows that we add to its paper's
objective: null # the metric that a job returns to a search, or a list of them; null: the first
expect: {} # for a metric, the [lowest, highest] value with which a job passes
device: auto # or cpu, cuda, cuda:1; for networks on images, and sentence encoders
threads: null # for each job; null: every core, which hydra/launcher=joblib divides among its jobs
checkpoint_seconds: 60
dry_run: false # list the jobs, what they lack and what they cost, and run nothing
download_only: false # fetch all that the jobs read, and run nothing
rerun: false # make finished runs again, and keep the old ones in outdated/
skip_missing: false # pass over a job whose data is not in paths.data, and download none

paths:
  data: ${oc.env:MRD_DATA,data}
  outputs: outputs

wandb:
  mode: auto # online with a key, unless the data is your own; or online, offline, disabled
  project: null # null: WANDB_PROJECT, else mrd
  entity: null # null: WANDB_ENTITY, else your default

# A run's folder is named by its settings, so Hydra needs no dated folders of its own.
hydra:
  callbacks:
    search:
      _target_: mrd.runner.searches.Start
  output_subdir: null
  run:
    dir: ${expanded:${paths.outputs}}
  sweep:
    dir: ${expanded:${paths.outputs}}
    subdir: ""
  help:
    template: |
      mrd runs experiments with distances between point sets.

        mrd task=toy                                      one run, which needs no data
        mrd task=text dataset=table dataset.path=my.csv dataset.text=body
        mrd -m task=toy distance=mrd,mmd seed=0,1,2       a sweep; repeat it to resume it
        mrd experiment=table1                             every run of a table
        mrd experiment=smoke distance=mmd                 does each task learn with it?
        mrd task=text --cfg job --resolve                 a run's options, without running it

      task=        what it does                           dataset= (the first is the default)
        toy        learn a shape in the plane             spiral, shapes
        text       cluster documents or sets of points    bbcsport, bbc, reuters, reuters_dev,
                                                          reuters_draw, reuters_varied, gnad,
                                                          stackoverflow, banking77, collection;
                                                          yours: table, folder, points
        gan        generate images                        mnist, fashion_mnist, cifar10, celeba;
                                                          yours: images
        adaptation classify images in a new domain        office31, pacs; yours: folders
        regression predict factors in a new domain        dsprites, mpi3d
        solvers    MRD's solvers against CVXPY            gaussians
        cost       a distance's time beside Wasserstein's gaussians
        robustness change under noise against its bounds  gaussians
        two_sample level and power of two-sample tests    cases
        losses     train a small network with a loss      problems

      Generated data, which budget=smoke reads: planted (text), discs (gan), patches
      (adaptation), squares (regression).

      distance=         mrd, energy_mrd, debiased, tightened, simplified, mmd, wasserstein,
                        sinkhorn, rsd, geodesic, energy, sliced, none; auto, for adaptation by self-training
      distance/kernel=  gaussian, linear, polynomial, multi_gaussian
      vectors=          for text: spacy, glove, file, tfidf, sentence; auto, for your own documents
      budget=           cpu (the default), smoke (seconds, on generated data), extended, paper;
                        check (smoke, and fails unless the task learns)
      experiment=       table1, table1-draws, table1-readings, table1-readings-rivals,
                        table1-choices, contest, contest-draws, topics, topics-draws, sets,
                        sets-bags, table2, table2-normalisation, table2-celeba, table2-extended,
                        table2-extended-critic, table2-extended-celeba, table2-paper, table3,
                        table3-dinov2, table3-self-training, table3-extended, pacs, figure1,
                        figure1-readings, cost, figure2, figure2-debiased, figure2-extended,
                        figure2-readings, figure2-search, robustness, rsd-table1, rsd-table1-seeds,
                        rsd-table2, rsd-table2-mpi3d, rsd-norms, power, losses, losses-search,
                        losses-large, smoke
      hydra/launcher=   joblib (this machine's cores), slurm

      Set any option with key=value, such as task.tau=20 or distance.kernel.scale=2.
        seed=0  device=auto  threads=N  wandb.mode=auto
        experiment_name=NAME   groups a sweep's runs, for mrd-report and W&B
        row_name=NAME          names the run's row in a paper's table
        dry_run=true           lists the jobs, what they lack, and their cost in hours
        download_only=true     fetches all that the jobs read, weights too
        rerun=true             makes finished runs again, and keeps the old ones
        objective=METRIC       what a search optimises, such as hydra/sweeper=optuna's
        paths.data=FOLDER      sources: $$MRD_DATA, else data/
        paths.outputs=FOLDER   runs, caches and tables: outputs/
        --config-dir FOLDER    adds your own distances, tasks or budgets

      A finished run is repeated only if its data or code changed, or with rerun=true.
      See also mrd-status, mrd-report, mrd-compare, mrd-predict and mrd-sample.
