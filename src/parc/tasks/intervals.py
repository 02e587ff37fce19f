"""The interval of a share."""

import polars as pl

Z = 1.959964  # 95%, two-sided


def wilson(share: pl.Expr, n: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    centre = share + Z**2 / (2 * n)
    half_width = Z * (share * (1 - share) / n + (Z / (2 * n)) ** 2).sqrt()
    scale = 1 + Z**2 / n
    return ((centre - half_width) / scale).clip(0, share), ((centre + half_width) / scale).clip(share, 1)
