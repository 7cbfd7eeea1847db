"""Every view by name."""

from fnirs_core.views.base import View

VIEWS = {
    view.name: view
    for view in (
        View(
            "pca",
            "fnirs_core.views.paper:features",
            ("cleaned", "features"),
            lambda study: study.features,
            pca=True,
        ),
        View(
            "features",
            "fnirs_core.views.paper:features",
            ("cleaned", "features"),
            lambda study: study.features.signals,
        ),
        View(
            "scaled",
            "fnirs_core.views.paper:scaled",
            ("cleaned",),
            lambda study: (study.features.signals, study.budget(network=True).rate_hz),
        ),
        View("response", "fnirs_core.views.response:response", ("cleaned",)),
        View("binned", "fnirs_core.views.response:binned", ("cleaned",)),
        View("contrasts", "fnirs_core.views.planes:contrasts", ("cleaned",)),
        View("ensemble", "fnirs_core.views.planes:ensemble", ("cleaned",)),
        View("causal", "fnirs_core.views.causal:causal", ("raw",)),
    )
}
