"""What all panels share: base classes, the state that is not saved, the selection and the settings in effect."""
