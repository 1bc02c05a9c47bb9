"""The list of saved assets, Export All, and the switch that leaves things out."""
