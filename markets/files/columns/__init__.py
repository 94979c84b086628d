"""Works out the role of each column: question, forecaster, forecast, outcome and so on."""
