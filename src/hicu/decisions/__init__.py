"""From scores to answers: thresholds, calibration and back-off."""
