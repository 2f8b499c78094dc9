from mrd.tasks.adaptation.model import Prediction as Prediction
from mrd.tasks.adaptation.model import predict as predict
from mrd.tasks.adaptation.task import Adaptation as Adaptation
from mrd.tasks.adaptation.task import LastStage as LastStage
