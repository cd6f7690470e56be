"""The inner loops of MLLT and fMLLR."""

import math

import numpy as np

from asrkit.kernels.compiler import kernel
from asrkit.kernels.lanes import LANES, element, load, store


@kernel
def outer_products(vectors: np.ndarray, count: int, products: np.ndarray) -> None:
    """Write the upper triangles of the first `count` vectors' outer products, row by row.

    Both arrays are float32. Whole lanes are read and written, so each needs 16 spare elements.
    """
    size, at = vectors.shape[1], 0
    for vector in range(count):
        for i in range(vector * size, (vector + 1) * size):
            length = (vector + 1) * size - i
            for j in range(0, length, LANES):
                store(products, at + j, load(vectors, i + j) * element(vectors, i))
            at += length


@kernel
def invert(matrices: np.ndarray, column: np.ndarray) -> None:
    """In place, by sweeping the lower triangle. They are symmetric and positive definite.

    `matrices` is float64 (count, size, size), and `column` is scratch for one.
    """
    size = len(column)
    for index in range(len(matrices)):
        matrix = matrices[index]
        for pivot in range(size):
            for i in range(size):
                column[i] = matrix[max(i, pivot), min(i, pivot)]
            scale = 1 / column[pivot]
            for i in range(size):
                factor = column[i] * scale
                for j in range(min(size, i + 4 & -4)):  # whole vectors, a little past the diagonal
                    matrix[i, j] -= factor * column[j]
            for i in range(size):
                matrix[max(i, pivot), min(i, pivot)] = column[i] * scale
            matrix[pivot, pivot] = -scale
        for i in range(size):
            for j in range(i + 1):
                matrix[i, j] = matrix[j, i] = -matrix[i, j]


@kernel
def improve_rows(
    transform: np.ndarray,  # float64 (dimensions, columns)
    inverse: np.ndarray,  # of its square part; kept up to date
    inverse_quadratic: np.ndarray,  # (dimensions, columns, columns)
    pull: np.ndarray,  # (dimensions, columns): the best row if there were no determinant
    count: float,
    iterations: int,
    work: np.ndarray,  # (3, columns)
) -> None:
    """Make each row in turn the best that it can be while the others are held."""
    dimensions, columns = transform.shape
    for step in range(iterations * dimensions):
        row = step % dimensions
        for j in range(columns):
            work[1, j] = work[2, j] = 0.0
        # The new row is `alpha * direction + pull`, with alpha the root of a quadratic.
        cofactors, direction, change = 0, 1, 2
        for i in range(dimensions):
            cofactor = work[cofactors, i] = inverse[i, row]
            for j in range(columns):
                work[direction, j] += cofactor * inverse_quadratic[row, i, j]
        a = b = 0.0
        for i in range(dimensions):
            a += work[cofactors, i] * work[direction, i]
            b += work[cofactors, i] * pull[row, i]
        alpha = (math.copysign(math.sqrt(b * b + 4 * a * count), b) - b) / (2 * a)
        for i in range(columns):
            new = alpha * work[direction, i] + pull[row, i]
            moved, transform[row, i] = new - transform[row, i], new
            for j in range(dimensions if i < dimensions else 0):
                work[change, j] += moved * inverse[i, j]
        for i in range(dimensions):
            scale = work[cofactors, i] / (alpha * a + b)
            for j in range(dimensions):
                inverse[i, j] -= scale * work[change, j]
