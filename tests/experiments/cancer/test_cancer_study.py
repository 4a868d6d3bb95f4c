import io
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from pibp import InputError
from pibp.experiments.cancer import download, study
from pibp.experiments.cancer.cohort import PORTAL_FILES, read_cohort

SAMPLES = [f"T-{i:02}-01" for i in range(32)]
IS_BASAL, RELAPSES = np.arange(32) < 18, np.arange(32) % 4 == 0


def portal_files():
    """A made-up study in cBioPortal's layout, with three planted factors. Sample 31 is not complete."""
    rng = np.random.default_rng(0)
    Z = np.column_stack([IS_BASAL, ~IS_BASAL & (np.arange(32) < 28), RELAPSES])
    values = Z @ (3 * np.kron(np.eye(3), np.ones(10))) + 0.3 * rng.normal(size=(32, 30))
    expression = pd.DataFrame(values.T, columns=SAMPLES).round(3)
    expression.iloc[0, 0] = np.nan
    expression.insert(0, "Entrez_Gene_Id", range(30))
    expression.insert(0, "Hugo_Symbol", [*(f"G{j}" for j in range(28)), "G0", ""])
    calls = [("TP53", sample, "Missense_Mutation", "Somatic") for sample in SAMPLES[:15]]
    calls += [
        ("KMT2C", SAMPLES[20], "Nonsense_Mutation", "Somatic"),
        ("PTEN", SAMPLES[21], "Silent", "Somatic"),
        ("PTEN", SAMPLES[22], "Missense_Mutation", "Germline"),
    ]
    patients = [
        (f"P{i}", "1:Recurred/Progressed" if relapse else "0:DiseaseFree", i + 6 if relapse else i + 48)
        for i, relapse in enumerate(RELAPSES)
    ]
    patients[1] = ("P1", "", "[Not Available]")

    def table(header, rows, comments=""):
        return comments + pd.DataFrame(rows, columns=header.split()).to_csv(sep="\t", index=False)

    def case_list(samples):
        return "stable_id:made_up\ncase_list_name: Some cases\ncase_list_ids: " + "\t".join(samples) + "\n"

    texts = [
        expression.to_csv(sep="\t", index=False, na_rep="NA"),
        table(
            "Hugo_Symbol Tumor_Sample_Barcode Variant_Classification Mutation_Status", calls, "#version 2.4\n"
        ),
        table("PATIENT_ID DFS_STATUS DFS_MONTHS", patients, "#A\tB\tC\n" * 3 + "#1\t1\t1\n"),
        table(
            "PATIENT_ID SAMPLE_ID", [(f"P{i}", s) for i, s in enumerate(SAMPLES)], "#A\tB\n" * 3 + "#1\t1\n"
        ),
        *map(case_list, (SAMPLES[:18], SAMPLES[18:], SAMPLES[:31])),
    ]
    return dict(zip(PORTAL_FILES, texts, strict=True))


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"brca_tcga_pub/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Every test here downloads from this server on loopback, and never from the live address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            status, body, length = self.server.reply
            self.send_response(status)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply = 0, (200, archive(portal_files()), None)
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{server.server_port}/brca_tcga_pub.tar.gz")
        monkeypatch.setenv("PIBP_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda whole: (200, whole[:500], len(whole)), "failed"),
        (lambda whole: (200, whole[:500], None), "not send a whole"),
        (lambda whole: (200, whole[:-4], None), "not send a whole"),
        (lambda whole: (200, whole[:-8] + bytes(8), None), "not send a whole"),
        (lambda whole: (200, b"<html>Down for maintenance</html>", None), "not send a whole"),
        (lambda whole: (503, b"<html>Unavailable</html>", None), "503"),
        (lambda whole: (200, archive({"README": "moved"}), None), "lacks data_mrna"),
    ],
)
def test_a_failed_download_is_not_cached_and_a_good_one_is(server, tmp_path, reply, message):
    good = server.reply
    server.reply = reply(good[1])
    with pytest.raises(InputError, match=message):
        download.download_study()
    assert not list((tmp_path / "cache").iterdir())
    server.reply = good
    assert download.download_study() == download.download_study()
    assert server.requests == 2


def test_a_portal_study_is_read_as_its_format_says():
    folder = download.download_study()
    cohort = read_cohort(folder.parent)
    assert cohort.subtype.value_counts().to_dict() == {"Basal-like": 18, "HER2": 13}
    assert list(cohort.expression.columns) == [*(f"G{j}" for j in range(28)), "29"]
    assert cohort.expression.isna().sum().sum() == 1
    assert cohort.mutations.sum().loc[lambda count: count > 0].to_dict() == {"MLL3": 1, "TP53": 15}
    assert (len(cohort.follow_up), cohort.follow_up["event"].sum()) == (30, 8)
    assert cohort.follow_up["years"].iloc[0] == 0.5
    patients = folder / "data_clinical_patient.txt"
    patients.write_text(patients.read_text().replace("0:DiseaseFree", "well", 1))
    with pytest.raises(InputError, match="DFS_STATUS of P2 is 'well'"):
        read_cohort(folder)
    shutil.rmtree(folder / "case_lists")
    with pytest.raises(InputError, match="lacks case_lists"):
        read_cohort(folder)


def test_the_figures_find_planted_factors(run_cli, tmp_path, monkeypatch, server):
    monkeypatch.setattr(study, "CHAINS", 2)
    monkeypatch.setattr(study, "LENGTH", {"warmup": 50, "draws": 20})
    out = tmp_path / "results"
    assert run_cli("reproduce", "figure-4", "figure-5", "figure-6", "--download", "--out", out).status == 0
    assert server.requests == 1
    assert all((out / f"figure-{k}.{kind}").exists() for k in "456" for kind in ("png", "pdf", "csv", "tex"))
    tests = pd.read_csv(out / "figure-5-tests.csv").iloc[0]
    assert (tests["holders"], tests["events"]) in [(8, 8), (22, 0)]
    assert tests["p_permutation"] < 0.001
    held = pd.read_csv(out / "figure-4.csv").query("quantity == 'held by'")
    assert held["published"].iloc[0] == "74 of 81 Basal-like, 10 of 53 HER2"
    # In centred data a factor and its complement fit alike.
    assert held["ours"].iloc[0] in [f"18 of 18 Basal-like, {k} of 13 HER2" for k in (0, 3)]
    assert held["ours"].iloc[1] in [f"0 of 18 Basal-like, {k} of 13 HER2" for k in (10, 13)]


def test_without_data_nothing_is_drawn_or_fetched(run_cli, tmp_path, server):
    assert run_cli("reproduce", "figure-4", "figure-5", "figure-6", "--out", tmp_path).status == 0
    assert "--download" in (tmp_path / "index.html").read_text(encoding="utf-8")
    assert (list(tmp_path.rglob("*.png")), server.requests) == ([], 0)


def test_the_real_tables_have_the_counts_that_their_sources_state(shared_data):
    cohort = read_cohort(shared_data / "tcga_brca")
    assert cohort.subtype.value_counts().to_dict() == {"Basal-like": 81, "HER2": 53}
    assert cohort.mutations.sum()[["TP53", "PIK3CA", "MLL3"]].tolist() == [110, 29, 7]
    assert (len(cohort.follow_up), cohort.follow_up["event"].sum()) == (114, 12)
    prepared, tree = study.model_inputs(cohort, "pIBP")
    assert prepared.X.shape == (134, 300)
    assert np.bincount(tree.parent[:134]).max() == 75
    assert read_cohort(shared_data / "tcga_brca" / "rnaseq").expression.shape == (130, 2021)
