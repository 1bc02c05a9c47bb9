"""What live warnings draw in the viewport and in the animation editors."""
