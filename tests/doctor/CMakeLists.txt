dwell_test(doctor_test USES doctor NEEDS dwell)
