"""Pictures and plots in one style. They take records and arrays, and import no Streamlit."""
