from matplotlib.backends.backend_agg import FigureCanvasAgg

from mrd import plots


def test_a_long_comparison_stays_clear_of_its_claim_and_its_interval():
    comparison = "Relative lead in Fréchet distance on CIFAR-10: " + "A long row's name 56.6, " * 3
    marks = plots.Marks(zero=0.5, low=0, mean=0.5, high=1, paper=None, bar=None)
    row = plots.ForestRow(
        "Paper", "Claim", "", "Verdict", "black", "", "", comparison, "", marks, []
    )
    figure = plots.forest([row])
    FigureCanvasAgg(figure).draw()
    (axes,) = figure.axes
    boxes = {" ".join(text.get_text().split()): text.get_window_extent() for text in axes.texts}
    box = boxes[comparison.strip()]
    intervals_left_end = axes.transData.transform((marks.low, 0))[0]
    assert box.x1 < intervals_left_end
    assert axes.bbox.y0 <= box.y0 < box.y1 <= boxes["Claim"].y0
