# The published files that runs read. A source lists its places in the data folder, best first.
# If none is there, those that have `urls` are downloaded in turn, until one arrives.
# A checksum is SHA-256 unless it says otherwise. docs/data.md says where each comes from.
bbc:
  places:
    text/bbc-fulltext.zip:
      checksum: a351031a62325b3d7ff13146eeb035c22feca8290913b5183d1ff3be35109495
      urls:
        - http://mlg.ucd.ie/files/datasets/bbc-fulltext.zip
        - https://derekgreene.com/datasets/bbc-fulltext.zip
bbcsport:
  places:
    text/bbcsport-fulltext.zip:
      checksum: 3c9a8cec47cc153ae1b05de1a995e224e4ccfb0aa644d9f1334ecc155b623561
      urls:
        - http://mlg.ucd.ie/files/datasets/bbcsport-fulltext.zip
        - https://derekgreene.com/datasets/bbcsport-fulltext.zip
reuters:
  places:
    text/reuters21578.tar.gz:
      checksum: 3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30
      urls:
        - https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz
        - https://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz
stackoverflow_titles:
  places:
    text/title_StackOverflow.txt:
      checksum: 56fdb3932c6a2e35c1943b8a3d3c1cf51901fc1139e51b1587091898ffb22e86
      urls: [https://raw.githubusercontent.com/jacoxu/StackOverflow/7c207f51e649fff9e4736610b9d44431bb7ccf00/rawText/title_StackOverflow.txt]
    text/short-texts.tar.xz:
stackoverflow_tags:
  places:
    text/label_StackOverflow.txt:
      checksum: ac6b52afbf696611680f8ea944be682bcdf1979b62fde2b5fa2a9dcc6ab8d7d3
      urls: [https://raw.githubusercontent.com/jacoxu/StackOverflow/7c207f51e649fff9e4736610b9d44431bb7ccf00/rawText/label_StackOverflow.txt]
    text/short-texts.tar.xz:
banking77:
  places:
    text/banking77-test.csv:
      checksum: d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d
      urls: [https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/test.csv]
    text/short-texts.tar.xz:
gnad:
  places:
    text/10kgnad-test.csv:
      checksum: 68ba71a01919261f36b362b6a31e7fa34255dde102a5586db23d72eae2e41514
      urls: [https://raw.githubusercontent.com/tblock/10kGNAD/da845fe4a16f02a8de10903ffbc636d1c8d21862/test.csv]
    text/short-texts.tar.xz:
adult:
  places:
    tables/adult-train.csv:
      checksum: 5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d
      urls: [https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.data]
    tables/real-tables.tar.xz:
    tables/adult.data:
taxis:
  places:
    tables/taxis.csv:
      checksum: 08d6d71784dbaa2651fee37fc03389754194c05d72d2d19cbc2c799dea6ac09d
      urls: [https://raw.githubusercontent.com/mwaskom/seaborn-data/71e2436a092d714350de0fc409ca8a8714e7e78f/taxis.csv]
    tables/real-tables.tar.xz:
musk1:
  places:
    tables/musk1.csv:
      checksum: 6eb13180b63f7cfabd1c759c510a036ecb561069aa8e86700c76a2fe139d297a
      urls: [https://raw.githubusercontent.com/rosasalberto/mil/587b8c095a2e40d65a2ade5c44ce7fa1b095511d/mil/data/datasets/csv/musk1.csv]
    tables/more-tables.tar.xz:
elephant:
  places:
    tables/elephant.csv:
      checksum: ffe36a08fb0b8175ff8a4e7eeac6ccfd3300f84dbc047a6fb3ff7ca1a1caf6c9
      urls: [https://raw.githubusercontent.com/rosasalberto/mil/587b8c095a2e40d65a2ade5c44ce7fa1b095511d/mil/data/datasets/csv/elephant.csv]
    tables/more-tables.tar.xz:
spacy:
  places:
    vectors/en_core_web_lg-3.8.0.bin:
    vectors/en_core_web_lg-3.8.0-py3-none-any.whl:
      checksum: 293e9547a655b25499198ab15a525b05b9407a75f10255e405e8c3854329ab63
      urls: [https://github.com/explosion/spacy-models/releases/download/en_core_web_lg-3.8.0/en_core_web_lg-3.8.0-py3-none-any.whl]
mnist_train:
  places:
    images/mnist/train-images-idx3-ubyte.gz:
      checksum: md5:f68b3c2dcbeaaa9fbdd348bbdeb94873
      urls:
        - https://ossci-datasets.s3.amazonaws.com/mnist/train-images-idx3-ubyte.gz
        - https://storage.googleapis.com/cvdf-datasets/mnist/train-images-idx3-ubyte.gz
    images/mnist/train-images-idx3-ubyte:
    /usr/share/datasets/mnist/train-images-idx3-ubyte.gz:
    /usr/share/datasets/mnist/train-images-idx3-ubyte:
mnist_labels:
  places:
    images/mnist/train-labels-idx1-ubyte.gz:
      checksum: md5:d53e105ee54ea40749a09fcbcd1e9432
      urls:
        - https://ossci-datasets.s3.amazonaws.com/mnist/train-labels-idx1-ubyte.gz
        - https://storage.googleapis.com/cvdf-datasets/mnist/train-labels-idx1-ubyte.gz
    images/mnist/train-labels-idx1-ubyte:
    /usr/share/datasets/mnist/train-labels-idx1-ubyte.gz:
    /usr/share/datasets/mnist/train-labels-idx1-ubyte:
mnist_test:
  places:
    images/mnist/t10k-images-idx3-ubyte.gz:
      checksum: md5:9fb629c4189551a2d022fa330f9573f3
      urls:
        - https://ossci-datasets.s3.amazonaws.com/mnist/t10k-images-idx3-ubyte.gz
        - https://storage.googleapis.com/cvdf-datasets/mnist/t10k-images-idx3-ubyte.gz
    images/mnist/t10k-images-idx3-ubyte:
    /usr/share/datasets/mnist/t10k-images-idx3-ubyte.gz:
    /usr/share/datasets/mnist/t10k-images-idx3-ubyte:
fashion_train:
  places:
    images/fashion-mnist/train-images-idx3-ubyte.gz:
      checksum: md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d
      urls:
        - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/train-images-idx3-ubyte.gz
        - https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion/train-images-idx3-ubyte.gz
    images/fashion-mnist/train-images-idx3-ubyte:
    /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz:
    /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte:
fashion_labels:
  places:
    images/fashion-mnist/train-labels-idx1-ubyte.gz:
      checksum: md5:25c81989df183df01b3e8a0aad5dffbe
      urls:
        - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/train-labels-idx1-ubyte.gz
        - https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion/train-labels-idx1-ubyte.gz
    images/fashion-mnist/train-labels-idx1-ubyte:
    /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz:
    /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte:
fashion_test:
  places:
    images/fashion-mnist/t10k-images-idx3-ubyte.gz:
      checksum: md5:bef4ecab320f06d8554ea6380940ec79
      urls:
        - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/t10k-images-idx3-ubyte.gz
        - https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion/t10k-images-idx3-ubyte.gz
    images/fashion-mnist/t10k-images-idx3-ubyte:
    /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz:
    /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte:
cifar10:
  layout: >-
    The expected layout is the official binary or Python archive, or its unpacked folder, with
    data_batch_1 to data_batch_5 and test_batch.
  places:
    images/cifar-10-binary.tar.gz:
      checksum: md5:c32a1d4ab5d03f1284b67883e8d87530
      urls:
        - https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz
        - https://cave.cs.toronto.edu/kriz/cifar-10-binary.tar.gz
    images/cifar-10-batches-bin:
    images/cifar-10-python.tar.gz:
    images/cifar-10-batches-py:
    images/cifar10-jpeg.tar.xz:
celeba_faces:
  layout: &celeba >-
    CelebA is for those who accept its terms, at https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html.
    The expected layout is images/celeba/list_eval_partition.txt, with lines such as 000001.jpg 0,
    beside img_align_celeba.zip or the folder img_align_celeba.
  places:
    images/celeba/img_align_celeba:
    images/celeba/img_align_celeba.zip:
celeba_partition:
  layout: *celeba
  places:
    images/celeba/list_eval_partition.txt:
office31:
  layout: >-
    The expected layout, in the archive or the folder, is {amazon,dslr,webcam}/images/<class>/<image>.
    The data set's page is https://www.cc.gatech.edu/~judy/domainadapt/.
  places:
    images/office31:
    images/office31.tar.gz:
    images/domain_adaptation_images.tar.gz: # the authors' archive
      urls: ["https://drive.usercontent.google.com/download?id=0B4IapRTv9pJ1WGZVd1VDMmhwdlE&export=download&confirm=t&resourcekey=0-gNMHVtZfRAyO_t2_WrOunA"]
    images/OFFICE31.zip: # the copy of jindongwang/transferlearning
      urls: [https://wjdcloud.blob.core.windows.net/dataset/OFFICE31.zip]
pacs:
  layout: >-
    The expected layout, in the archive or the folder, is
    {photo,art_painting,cartoon,sketch}/<class>/<image>.
  places:
    images/pacs:
    images/pacs.tar.gz:
    images/PACS.zip: # DomainBed's copy
      checksum: md5:fd5db817f7cdafeef3bfd525aaf9b42e
      urls: ["https://drive.usercontent.google.com/download?id=1JFr8f805nMUelQWWmfnJR3y4_SYoN5Pd&export=download&confirm=t"]
    images/pacs.zip: # Dassl's copy
      checksum: 0dc9d0176fa27c9b4504e7c2e962aebe6a79ed0c1819b84148786e590f87e102
      urls: ["https://drive.usercontent.google.com/download?id=1m4X4fROCCXMO0lRLrr6Zz9Vb3974NWhE&export=download&confirm=t"]
    images/pacs-quarter.tar.gz:
dsprites:
  layout: >-
    The expected layout is an .npz with imgs, uint8 (N, 64, 64), and latents_classes, whose last
    five columns index shape (3), scale (6), orientation (40), x (32) and y (32).
  places:
    images/dsprites_ndarray_co1sh3sc6or40x32y32_64x64.npz:
      checksum: md5:7da33b31b13a06f4b04a70402ce90c2e
      urls: [https://github.com/deepmind/dsprites-dataset/raw/master/dsprites_ndarray_co1sh3sc6or40x32y32_64x64.npz]
    images/dsprites_subset.npz:
scream:
  places:
    images/scream.jpg:
      checksum: a9bd171fe0a8da87f90a467e30542be195fb2e2a46d650f5287421869e57d390
      urls: [https://upload.wikimedia.org/wikipedia/commons/f/f4/The_Scream.jpg]
mpi3d_toy:
  places:
    images/mpi3d_toy.npz:
      urls: [https://huggingface.co/datasets/waleedgondal/mpi3d/resolve/main/mpi3d_toy.npz]
mpi3d_realistic:
  places:
    images/mpi3d_realistic.npz:
      checksum: f6124f358e02846695cb3795acf8714f990c84cf02d495796898c133cf1ae866
      urls: [https://huggingface.co/datasets/waleedgondal/mpi3d/resolve/main/mpi3d_realistic.npz]
mpi3d_real:
  places:
    images/mpi3d_real.npz:
      urls: [https://huggingface.co/datasets/waleedgondal/mpi3d/resolve/main/mpi3d_real.npz]
inception:
  places:
    weights/weights-inception-2015-12-05-6726825d.pth:
      checksum: 6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2
      urls: [https://github.com/toshas/torch-fidelity/releases/download/v0.2.0/weights-inception-2015-12-05-6726825d.pth]
