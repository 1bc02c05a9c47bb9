"""The models of the project with which a user checks True Up in Unity, and what Unity should show for them."""
