dwell_test(upload_test USES upload)
