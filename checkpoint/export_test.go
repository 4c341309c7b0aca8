package checkpoint

// AtEachStep has a save call reached between any two of its steps.
func AtEachStep(reached func(step string)) Option { return func(f *Folder) { f.reached = reached } }
