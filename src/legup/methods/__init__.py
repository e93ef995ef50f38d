"""One loop for each way of learning with a teacher."""
