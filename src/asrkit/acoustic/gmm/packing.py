"""A model set in the form that the kernels take. It is made once and shared by all threads."""

import numpy as np

from asrkit.formats.model_set import ModelSet
from asrkit.kernels.gaussians import Gaussians


def pack_gaussians(models: ModelSet) -> Gaussians:
    scale = np.sqrt(0.5 / models.variances[models.component_variance])
    dimensions = models.dimensions
    terms = np.zeros((len(scale), dimensions + dimensions % 2, 2), np.float32)
    terms[:, :dimensions, 0] = scale
    terms[:, :dimensions, 1] = -scale * models.means[models.component_mean]
    with np.errstate(divide="ignore"):
        log_weights = np.log(models.component_weight)
    constants = log_weights - 0.5 * models.gaussian_constants[models.component_gaussian]
    return Gaussians(models.state_start.astype(np.uint32), terms, constants.astype(np.float32))
