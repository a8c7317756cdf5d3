"""Each chart described once, as plain values that Matplotlib and the report both draw."""
