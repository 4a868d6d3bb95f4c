import numpy as np
from matplotlib.figure import Figure

from pibp import Tree
from pibp.paper_figures.tree_plot import draw_factors, draw_tree, leaf_order


def test_groups_stay_together_and_like_rows_meet():
    tree = Tree.from_groups(list("ababab"))
    assert list(leaf_order(tree)) == [0, 2, 4, 1, 3, 5]
    assert list(leaf_order(tree, [[0], [1], [0], [0], [0], [1]])) == [1, 5, 3, 0, 2, 4]


def test_each_row_is_level_with_its_leaf():
    # ((a:0.25,c:0.25):0.75,b:1)
    tree = Tree(np.array([3, 4, 3, 4, -1]), np.array([0.25, 1, 0.25, 0.75, 0]), ("a", "b", "$c$"))
    Z = np.array([[0, 1], [1, 0], [0, 1]])
    left, right = Figure().subplots(1, 2)
    order = leaf_order(tree, Z)
    draw_tree(left, tree, order)
    draw_factors(right, Z[order], [tree.labels[leaf] for leaf in order])
    segments = left.lines[0].get_xydata().reshape(-1, 6)[:, :4].tolist()
    assert segments[:4] == [[0.75, 1, 1, 1], [0, 0, 1, 0], [0.75, 2, 1, 2], [0, 1.5, 0.75, 1.5]]
    np.testing.assert_array_equal(right.images[0].get_array(), Z[order])
    assert [label.get_text() for label in right.texts] == ["b", "a", "$c$"]
    assert left.get_ylim() == right.get_ylim()


def test_a_large_tree_is_drawn_in_bands():
    groups = np.arange(30_000) % 3
    left, right = Figure().subplots(1, 2)
    draw_tree(left, Tree.from_groups(groups))
    draw_factors(right, np.eye(3)[np.sort(groups)])
    assert len(left.lines[0].get_xydata()) < 5000
    np.testing.assert_array_equal(right.images[0].get_array(), np.repeat(np.eye(3), 500, axis=0))
