"""What all back ends share about users' shaders: their text, what they are given, and the order of passes."""
