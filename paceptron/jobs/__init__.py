"""The public functions that take labelled rows. Each joins the layers below it into one whole job."""
