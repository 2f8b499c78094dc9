"""Finds what changed between two tables of patients."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

import mrd

patients = load_diabetes(as_frame=True, scaled=False).data
before, after = train_test_split(patients, test_size=0.5, random_state=0)
# A faulty join has shuffled one column. Its values are the same, so no histogram shows it.
after["s1"] = after["s1"].sample(frac=1, random_state=0).to_numpy()

result = mrd.compare(before, after, seed=0)
print(result)

names, column = result.column_names, result.column_scores.argmax()
pair = names[column], names[result.column_partners[column]]
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="tight")
left.bar(names, result.column_scores)
left.set(title=f"Each column's change (p = {result.p_value})")
for name, table in {"before": before, "after": after}.items():
    right.scatter(table[pair[0]], table[pair[1]], s=8, label=name)
right.set(title="The relation that changed most", xlabel=pair[0], ylabel=pair[1])
right.legend()
figure.savefig("tables.png")
