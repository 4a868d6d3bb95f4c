"""What section 6 of the paper reports. It is shown beside our results, and enters none of them."""

TUMOURS = {"Basal-like": 81, "HER2": 53}
# The tumours of each subtype that hold the first and the second feature.
HOLDERS = ({"Basal-like": 74, "HER2": 10}, {"Basal-like": 2, "HER2": 31})
TOP_GENES = (
    "MRPL9, PUF60, SCNM1, EIF2C2, BOP1, MTBP, DEDD, PHF20L1, HSF1, HEATR1",
    "STARD3, MED1, PSMD3, GRB7, ORMDL3, WIPF2, CASC3, RPL19, SNF8, AMZ2",
)
# For the fifth and sixth features: the log-rank p-value, how often holders recur, and the top genes.
RECURRENCE = {
    5: (0.0068, "more", "RMDN1, ARMC1, TMEM70, VCPIP1, TCEB1, MTDH, EBAG9, MRPL13, UBE2V2, FAM91A1, RRS1"),
    6: (0.00084, "fewer", "TRIM11, COMMD5, PYCRL, TIGD5, MRPL55, LSM1, SETDB1, CNOT7, PROSC, DEDD, HSF1"),
}
FACTORS_SHOWN = 20
